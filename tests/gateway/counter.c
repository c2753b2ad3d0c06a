/* A filter that puts its count of calls in place of the payload, and adds STEP to the route. It
 * fails on route 0. */

#include <stdlib.h>

#include "kompics_filter.h"

#ifndef VERSION
#define VERSION KOMPICS_FILTER_VERSION
#endif

#ifndef STEP
#define STEP 0
#endif

uint32_t kompics_filter_version(void) { return VERSION; }

const char *kompics_filter_create(const char *argument, void **state) {
    (void)argument;
    *state = calloc(1, sizeof(uint8_t));
    return *state ? NULL : "there is no memory";
}

int32_t kompics_filter_apply(void *state, struct kompics_frame *frame) {
    uint8_t *count = state;
    if (frame->route == 0) {
        return -1;
    }
    *count += 1;
    *frame = (struct kompics_frame){.route = frame->route + STEP, .payload = count, .length = 1};
    return KOMPICS_PASS;
}

void kompics_filter_destroy(void *state) { free(state); }
