/* Programs that Debian 12 lacks come from conda-forge. */
#ifndef JP_TESTS_CONDA_H
#define JP_TESTS_CONDA_H

/* The folder that holds the bin/, lib/ and include/ of a package such as "python=3.13", which is
 * installed in the user's cache on first use. Skips the test, saying why, without micromamba. */
const char *conda_prefix(const char *package);

#endif
