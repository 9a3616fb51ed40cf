/* Gives MPICH and Open MPI one binary interface. Their handles and constants differ, so this file
 * is compiled with each one's mpicc. MPI aborts on an error by default, so none is returned. */

#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if !EXPECTED_LIBRARY
#error "this mpicc belongs to another MPI library"
#endif

/* Wide enough for MPICH's integers and Open MPI's pointers. */
typedef intptr_t Handle;
_Static_assert(sizeof(MPI_Aint) == sizeof(intptr_t), "displacements are passed as isize");

#define TYPE(handle) ((MPI_Datatype)(handle))
#define CONSTRUCT(function, ...)  \
    MPI_Datatype made;            \
    function(__VA_ARGS__, &made); \
    return (Handle)made

/* Starts MPI as a single process, and returns the library's description of itself. */
const char *shim_start(void) {
    /* Nothing is sent, so start no daemon, use no network, and leave the allocator unhooked: the
     * other contenders share it. */
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self", 0);
    setenv("OMPI_MCA_memory", "^patcher", 0);
    setenv("UCX_TLS", "self", 0);
    MPI_Init(NULL, NULL);

    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    return version;
}

void shim_finish(void) { MPI_Finalize(); }

/* The predefined type for a primitive's name, or 0. */
Handle shim_primitive(const char *name) {
    const struct { const char *name; MPI_Datatype type; } known[] = {
        {"u8", MPI_UINT8_T}, {"u16", MPI_UINT16_T}, {"u32", MPI_UINT32_T}, {"u64", MPI_UINT64_T},
        {"i8", MPI_INT8_T}, {"i16", MPI_INT16_T}, {"i32", MPI_INT32_T}, {"i64", MPI_INT64_T},
        {"f32", MPI_FLOAT}, {"f64", MPI_DOUBLE}, {"long_double", MPI_LONG_DOUBLE},
        {"c32", MPI_C_FLOAT_COMPLEX}, {"c64", MPI_C_DOUBLE_COMPLEX},
        {"bool", MPI_C_BOOL}, {"char", MPI_UINT32_T}, {"byte", MPI_BYTE},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcmp(known[i].name, name) == 0) return (Handle)known[i].type;
    return 0;
}

Handle shim_contiguous(int count, Handle old) { CONSTRUCT(MPI_Type_contiguous, count, TYPE(old)); }

Handle shim_vector(int count, int length, int stride, Handle old) {
    CONSTRUCT(MPI_Type_vector, count, length, stride, TYPE(old));
}

Handle shim_hvector(int count, int length, MPI_Aint stride, Handle old) {
    CONSTRUCT(MPI_Type_create_hvector, count, length, stride, TYPE(old));
}

Handle shim_indexed(int count, const int *lengths, const int *places, Handle old) {
    CONSTRUCT(MPI_Type_indexed, count, lengths, places, TYPE(old));
}

Handle shim_hindexed(int count, const int *lengths, const MPI_Aint *places, Handle old) {
    CONSTRUCT(MPI_Type_create_hindexed, count, lengths, places, TYPE(old));
}

Handle shim_indexed_block(int count, int length, const int *places, Handle old) {
    CONSTRUCT(MPI_Type_create_indexed_block, count, length, places, TYPE(old));
}

Handle shim_hindexed_block(int count, int length, const MPI_Aint *places, Handle old) {
    CONSTRUCT(MPI_Type_create_hindexed_block, count, length, places, TYPE(old));
}

Handle shim_structure(int count, const int *lengths, const MPI_Aint *places, const Handle *old) {
    MPI_Datatype types[count + 1];
    for (int i = 0; i < count; i++) types[i] = TYPE(old[i]);
    CONSTRUCT(MPI_Type_create_struct, count, lengths, places, types);
}

Handle shim_subarray(int rank, const int *sizes, const int *subsizes, const int *starts,
                     int fortran, Handle old) {
    int order = fortran ? MPI_ORDER_FORTRAN : MPI_ORDER_C;
    CONSTRUCT(MPI_Type_create_subarray, rank, sizes, subsizes, starts, order, TYPE(old));
}

Handle shim_resized(Handle old, MPI_Aint lb, MPI_Aint extent) {
    CONSTRUCT(MPI_Type_create_resized, TYPE(old), lb, extent);
}

Handle shim_commit(Handle handle) {
    MPI_Datatype type = TYPE(handle);
    MPI_Type_commit(&type);
    return (Handle)type;
}

void shim_free(Handle handle) {
    MPI_Datatype type = TYPE(handle);
    MPI_Type_free(&type);
}

int shim_pack(const void *origin, int count, Handle type, void *out, int capacity) {
    int position = 0;
    MPI_Pack(origin, count, TYPE(type), out, capacity, &position, MPI_COMM_SELF);
    return position;
}

void shim_unpack(const void *packed, int length, void *origin, int count, Handle type) {
    int position = 0;
    MPI_Unpack(packed, length, &position, origin, count, TYPE(type), MPI_COMM_SELF);
}

int shim_pack_external(const void *origin, int count, Handle type, void *out, int capacity) {
    MPI_Aint position = 0;
    MPI_Pack_external("external32", origin, count, TYPE(type), out, capacity, &position);
    return (int)position;
}

void shim_unpack_external(const void *packed, int length, void *origin, int count, Handle type) {
    MPI_Aint position = 0;
    MPI_Unpack_external("external32", packed, length, &position, origin, count, TYPE(type));
}
