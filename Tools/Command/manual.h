/* The man page, made from the descriptors of commands and filters. */
#ifndef VP_COMMAND_MANUAL_H
#define VP_COMMAND_MANUAL_H

void manual_print(void);

#endif
