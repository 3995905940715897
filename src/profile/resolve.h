/* The last step of loading an input: gives each sample its named stack, its activity, and a time
 * that counts from the start of its run. */
#ifndef JP_PROFILE_RESOLVE_H
#define JP_PROFILE_RESOLVE_H

#include "profile/places.h"

void jp_resolve_samples(struct jp_places *places);

#endif
