/* The progress bar, on stderr if that is a terminal. For one thread at a time. */
#ifndef VP_COMMAND_PROGRESS_H
#define VP_COMMAND_PROGRESS_H

/* Starts the clock. Nothing is drawn for work that ends at once. */
void progress_start(void);
void progress_show(const char *label, double fraction);
/* Clears the line for other output. The next progress_show() brings the bar back. */
void progress_erase(void);

/* A clock that never steps back. */
double clock_ms(void);

#endif
