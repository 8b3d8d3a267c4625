/* Comes before cells.h in the programs for samples of up to 32 bits. */
#define VP_NARROW_LEVELS
