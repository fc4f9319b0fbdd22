/* The line on a terminal's standard error that shows how far a long read has come. */
#ifndef READER_CLI_PROGRESS_BAR_H
#define READER_CLI_PROGRESS_BAR_H

/* From now on it may appear, if standard error is a terminal. */
void progress_bar_start(void);

/* Removes it until the next report. Safe in a signal handler. */
void progress_bar_erase(void);

/* Removes it for good. */
void progress_bar_stop(void);

#endif
