/* Uses both Endbase's interface and Fathom's, and prints the library whose Fathom it got. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <endbase.h>
#include <stdio.h>

void tb_free(void);

int main(void) {
    Dl_info found;
    endbase_close(NULL);
    return !dladdr((void *)tb_free, &found) || puts(found.dli_fname) < 0;
}
