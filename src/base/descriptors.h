/* The descriptors that a child process inherits. */
#ifndef MCR_BASE_DESCRIPTORS_H
#define MCR_BASE_DESCRIPTORS_H

/* Closes all but the standard streams and `kept`. */
void mcr_descriptors_close_others(int kept);

#endif
