// The library's usual file driver, but for its metadata accumulator. That cache uses an address from the file before
// anything has checked it, so a damaged file crashes it. The usual driver is asked for by name, whatever the
// environment says.
#include "library.h"

static herr_t query_features(UNUSED const H5FD_t *file, unsigned long *features) {
    *features = H5FD_FEAT_DATA_SIEVE;
    return 0;
}

// Only an open file shows the functions of its driver.
hid_t driver_register(const char *path) {
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_sec2(access);
    H5FD_t *file = H5FDopen(path, H5F_ACC_RDONLY, access, HADDR_UNDEF);
    release(access);
    if (!file) return H5I_INVALID_HID;
    H5FD_class_t driver = *file->cls;
    H5FDclose(file);
    driver.query = query_features;
    driver.terminate = NULL;
    return H5FDregister(&driver);
}
