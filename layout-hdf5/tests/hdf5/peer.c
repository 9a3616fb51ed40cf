/* Writes c.h5 as C programs do: with junk in padding and after strings. */

#include <hdf5.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct row {
    uint32_t id;
    double value;
};

static void put(hid_t file, const char *name, hid_t stored, hid_t given, const void *value) {
    hsize_t one = 1;
    hid_t space = H5Screate_simple(1, &one, NULL);
    hid_t dataset = H5Dcreate2(file, name, stored, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    if (H5Dwrite(dataset, given, H5S_ALL, H5S_ALL, H5P_DEFAULT, value) < 0) exit(1);
    H5Dclose(dataset);
}

int main(void) {
    hid_t file = H5Fcreate("c.h5", H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);

    struct row row;
    memset(&row, 0xBE, sizeof row);
    row.id = 7;
    row.value = 1.5;
    hid_t compound = H5Tcreate(H5T_COMPOUND, sizeof row);
    H5Tinsert(compound, "value", HOFFSET(struct row, value), H5T_NATIVE_DOUBLE);
    H5Tinsert(compound, "id", HOFFSET(struct row, id), H5T_NATIVE_UINT32);
    put(file, "row", compound, compound, &row);

    hid_t string = H5Tcopy(H5T_C_S1);
    H5Tset_size(string, 8);
    put(file, "terminated", string, string, "ion\0junk");
    H5Tset_strpad(string, H5T_STR_SPACEPAD);
    put(file, "space_padded", string, string, "ion     ");

    int16_t negative = -5;
    hid_t narrow = H5Tcopy(H5T_NATIVE_INT16);
    H5Tset_precision(narrow, 12);
    put(file, "twelve_bits", narrow, H5T_NATIVE_INT16, &negative);

    return H5Fclose(file) < 0;
}
