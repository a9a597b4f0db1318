/* Stands in for the C library of targets that are not installed. The public headers need only
** this name, and the generated code refers to its value as LUAL_BUFFERSIZE. */
#define BUFSIZ 1
