/* Saves and loads a block of a two-dimensional array of bytes with parallel HDF5. */

#include <hdf5.h>
#include <mpi.h>

struct block {
    hsize_t shape[2], start[2], count[2];
};

static herr_t transfer(hid_t dataset, const struct block *block, int is_collective, int is_write,
                       void *bytes) {
    hid_t in_file = H5Dget_space(dataset), in_memory = H5Screate_simple(2, block->count, NULL);
    hid_t options = H5Pcreate(H5P_DATASET_XFER);
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, block->start, NULL, block->count, NULL);
    H5Pset_dxpl_mpio(options, is_collective ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT);
    herr_t status = is_write
        ? H5Dwrite(dataset, H5T_NATIVE_UCHAR, in_memory, in_file, options, bytes)
        : H5Dread(dataset, H5T_NATIVE_UCHAR, in_memory, in_file, options, bytes);
    return status | H5Pclose(options) | H5Sclose(in_memory) | H5Sclose(in_file) | H5Dclose(dataset);
}

static hid_t create_access_list(void) {
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    return access;
}

int save(const char *path, const struct block *block, int is_collective, int is_synced,
         void *bytes) {
    hid_t access = create_access_list(), space = H5Screate_simple(2, block->shape, NULL);
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t dataset =
        H5Dcreate2(file, "data", H5T_NATIVE_UCHAR, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    herr_t status = transfer(dataset, block, is_collective, 1, bytes);
    if (is_synced) status |= H5Fflush(file, H5F_SCOPE_GLOBAL);
    return status | H5Sclose(space) | H5Pclose(access) | H5Fclose(file);
}

int load(const char *path, const struct block *block, int is_collective, void *bytes) {
    hid_t access = create_access_list(), file = H5Fopen(path, H5F_ACC_RDONLY, access);
    herr_t status = transfer(H5Dopen2(file, "data", H5P_DEFAULT), block, is_collective, 0, bytes);
    return status | H5Pclose(access) | H5Fclose(file);
}
