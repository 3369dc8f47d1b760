// Arrays as DLPack tensors, and back, without a copy.
#include "api/dlpack.h"

#include "api/api.h"
#include "exec/transfer.h"
#include "types/strides.h"

#include <stdlib.h>

static uint8_t code_of(Scalar type) {
    if (type == BOOL) return DL_BOOL;
    if (scalar_is_complex(type)) return DL_COMPLEX;
    if (type == BF16) return DL_BFLOAT;
    return scalar_is_float(type) ? DL_FLOAT : scalar_is_signed(type) ? DL_INT : DL_UINT;
}

// --- Taking

static bool read_type(const Tensor *tensor, Scalar *type, Error *error) {
    for (*type = 0; *type < SCALAR_COUNT; ++*type)
        if (tensor->code == code_of(*type) && tensor->bits == 8 * scalar_bytes(*type) && tensor->lanes == 1)
            return true;
    return error_set(error, STATUS_INVALID,
                     "the tensor's elements (code %d, %d bits, %d lanes) are none of the scalar types", tensor->code,
                     tensor->bits, tensor->lanes);
}

// Ours are in bytes. CuPy divides a negative stride as if it were unsigned, and a product that wraps undoes that.
static void read_strides(const Tensor *tensor, int64_t strides[MAX_RANK]) {
    for (int axis = 0; tensor->strides && axis < MIN(tensor->rank, MAX_RANK); axis++)
        strides[axis] = (int64_t)((uint64_t)tensor->strides[axis] * (tensor->bits / 8U));
}

static bool choose_device(const Tensor *tensor, const ikra_context *context, Device **device, Error *error) {
    Device *gpu = ikra_context_is_gpu(context) ? context->device : NULL;
    int type = tensor->device_type;
    *device = type == DL_CUDA || type == DL_CUDA_MANAGED ? gpu : NULL;
    if (type == DL_CUDA && (!gpu || gpu->ordinal != tensor->device_id))
        return error_set(error, STATUS_USAGE, "the tensor is on cuda:%d, so it needs a context of that device",
                         tensor->device_id);
    return type == DL_CPU || type == DL_CUDA || type == DL_CUDA_HOST || type == DL_CUDA_MANAGED ||
           error_set(error, STATUS_INVALID, "the tensor is on a device of type %d, which is neither the CPU nor CUDA's",
                     type);
}

static ikra_status take(const ikra_context *context, const Tensor *tensor, bool read_only, ikra_release release,
                        void *owner, ikra_array **array, ikra_error **error) {
    USE_STANDARD_FLOATS();
    Error failure;
    int64_t strides[MAX_RANK] = {0};
    read_strides(tensor, strides);
    CallersMemory memory = {.strides = tensor->strides ? strides : NULL,
                            .data = tensor->data ? (const char *)tensor->data + tensor->byte_offset : NULL};
    bool ok = read_type(tensor, &memory.type, &failure) &&
              api_read_extent(tensor->rank, tensor->shape, memory.data, &memory.extent, &failure) &&
              choose_device(tensor, context, &memory.device, &failure);
    Array *made = ok ? api_borrow(&memory, release, owner, &failure) : NULL;
    if (!made) return api_failure(&failure, error);
    made->storage->read_only = read_only;
    *array = made;
    return IKRA_OK;
}

static void return_plain(void *tensor) {
    PlainTensor *managed = tensor;
    if (managed->deleter) managed->deleter(managed);
}

static void return_versioned(void *tensor) {
    VersionedTensor *managed = tensor;
    if (managed->deleter) managed->deleter(managed);
}

ikra_status ikra_array_from_dlpack(ikra_context *context, struct DLManagedTensor *tensor, ikra_array **array,
                                   ikra_error **error) {
    REQUIRE(tensor != NULL && array != NULL);
    return take(context, &((PlainTensor *)tensor)->tensor, false, return_plain, tensor, array, error);
}

ikra_status ikra_array_from_dlpack_versioned(ikra_context *context, struct DLManagedTensorVersioned *tensor,
                                             ikra_array **array, ikra_error **error) {
    REQUIRE(tensor != NULL && array != NULL);
    const VersionedTensor *given = (VersionedTensor *)tensor;
    if (given->major != DL_MAJOR_VERSION)
        return api_misuse(error, "the tensor is of DLPack %u, not %d", given->major, DL_MAJOR_VERSION);
    return take(context, &given->tensor, given->flags & DL_READ_ONLY, return_versioned, tensor, array, error);
}

// --- Giving

typedef struct {
    PlainTensor plain;
    VersionedTensor versioned;
    Array *array;
    int64_t shape[MAX_RANK], strides[MAX_RANK];
} Gift;

// A framework lets go of a tensor while its kernels on it are still queued. Nothing has to wait for those here, since
// the pool does not use exported memory again.
static void end_gift(Gift *gift) {
    USE_STANDARD_FLOATS();
    array_release(gift->array);
    free(gift);
}

static bool is_read_only(const Array *array) {
    return array->storage && storage_origin(array->storage)->read_only;
}

static void delete_plain(PlainTensor *tensor) {
    end_gift(tensor->manager);
}

static void delete_versioned(VersionedTensor *tensor) {
    end_gift(tensor->manager);
}

static bool check_is_tensor(const Array *array, Error *error) {
    if (!array->storage)
        return error_set(error, STATUS_USAGE,
                         "a tensor holds scalars, so tuples, records and unions are given one field at a time");
    return strides_are_whole(array->scalar, &array->extent, array->strides) ||
           error_set(error, STATUS_USAGE, "a tensor's strides are whole elements, and the array's are not");
}

static Gift *wrap(Array *array, Error *error) {
    if (!check_is_tensor(array, error)) return NULL;
    Gift *gift = malloc(sizeof *gift);
    if (!gift) {
        error_no_memory(error);
        return NULL;
    }
    storage_export(array->storage);
    const Device *device = array->storage->device;
    Tensor tensor = {array->storage->data,
                     device ? DL_CUDA : DL_CPU,
                     device ? device->ordinal : 0,
                     array->extent.rank,
                     code_of(array->scalar),
                     (uint8_t)(8 * scalar_bytes(array->scalar)),
                     1,
                     gift->shape,
                     gift->strides,
                     0};
    *gift = (Gift){{tensor, gift, delete_plain},
                   {DL_MAJOR_VERSION, 0, gift, delete_versioned, is_read_only(array) ? DL_READ_ONLY : 0, tensor},
                   .array = array_retain(array)};
    uint64_t stride = 1;
    for (int axis = tensor.rank - 1; axis >= 0; stride *= (uint64_t)gift->shape[axis--]) {
        gift->shape[axis] = array->extent.sizes[axis];
        gift->strides[axis] = array->is_strided ? array->strides[axis] / scalar_bytes(array->scalar) : (int64_t)stride;
    }
    return gift;
}

ikra_status ikra_array_to_dlpack(ikra_array *array, struct DLManagedTensor **tensor, ikra_error **error) {
    REQUIRE(array != NULL && tensor != NULL);
    if (is_read_only(array))
        return api_misuse(
            error, "the array is read-only, which only a versioned tensor can say; use ikra_array_to_dlpack_versioned");
    Error failure;
    Gift *gift = wrap(array, &failure);
    if (gift) *tensor = (struct DLManagedTensor *)&gift->plain;
    return api_result(gift != NULL, &failure, error);
}

ikra_status ikra_array_to_dlpack_versioned(ikra_array *array, struct DLManagedTensorVersioned **tensor,
                                           ikra_error **error) {
    REQUIRE(array != NULL && tensor != NULL);
    Error failure;
    Gift *gift = wrap(array, &failure);
    if (gift) *tensor = (struct DLManagedTensorVersioned *)&gift->versioned;
    return api_result(gift != NULL, &failure, error);
}
