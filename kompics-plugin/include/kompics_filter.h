/* The interface of a filter stage for `kompics gateway`. A library exports these four functions.
 *
 * Each stage loads a copy of its own, and makes one filter with it. Calls never overlap, but they
 * come from changing threads. No frame is routed during a call, and none may unwind. */

#ifndef KOMPICS_FILTER_H
#define KOMPICS_FILTER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KOMPICS_FILTER_VERSION 1

/* Any other result of `kompics_filter_apply` drops the frame too, and counts as a failure. */
enum { KOMPICS_PASS = 0, KOMPICS_DROP = 1 };

struct kompics_frame {
    uint32_t route;
    const uint8_t *payload;
    size_t length;
};

/* Returns KOMPICS_FILTER_VERSION. A library of another version is refused. */
uint32_t kompics_filter_version(void);

/* Makes a filter from the stage's `argument`, which is UTF-8 and lasts for this call. It may set
 * `*state`. Returns NULL, or else a static text that says why there is no filter. */
const char *kompics_filter_create(const char *argument, void **state);

/* Decides on a frame, whose payload is read-only and lasts for this call. It may change the route,
 * and may point the frame at a part of the payload, or at bytes that last until the next call. */
int32_t kompics_filter_apply(void *state, struct kompics_frame *frame);

/* Comes last, if the filter was made. The library is then unloaded, so its threads must end here. */
void kompics_filter_destroy(void *state);

#ifdef __cplusplus
}
#endif

#endif
