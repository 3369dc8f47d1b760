// Holds our declarations of the driver against cuda.h.
#include "common/testing.h"

#if __has_include(<cuda.h>)
#include <cuda.h>

// CUDA 13 renames this one, but the library still exports the first version, whose prototype is the same.
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
__typeof__(cuEventElapsedTime_v2) cuEventElapsedTime;
#endif

#include "device/cuda/driver.h"

#define SAME_TYPE(name, type) ck_assert_msg(__builtin_types_compatible_p(name, type), #name);
#define SAME_VALUE(name, value) ck_assert_int_eq(name, value);
#define SAME_FUNCTION(name, parameters)                                                                                \
    ck_assert_msg(__builtin_types_compatible_p(__typeof__(&(name)), __typeof__(driver.name)), #name);
#define EXPANDED(name) TEXT(name)
#define TEXT(name) #name
// A name that the header renames would be an older version than the one whose prototype was compared.
#define SAME_NAME(name, parameters) ck_assert_str_eq(#name, EXPANDED(name));

START_TEST(types_constants_and_functions_agree) {
    Driver driver;
    DRIVER_TYPES(SAME_TYPE)
    DRIVER_CONSTANTS(SAME_VALUE)
    DRIVER_FUNCTIONS(SAME_FUNCTION)
    DRIVER_FUNCTIONS(SAME_NAME)
}
END_TEST

Suite *declarations_suite(void) {
    return SUITE("declarations", 1, types_constants_and_functions_agree);
}
#else
Suite *declarations_suite(void) {
    return NULL;
}
#endif
