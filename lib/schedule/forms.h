// The table of forms. A form is one way for one kind of device to run kernels of some pattern.
//
// A form's half on the host is a FormRules, in gpu/ or cpu/, whose header declares the arguments that the form adds.
// Its other half emits the kernel, from the file of the same name in codegen, which schedules.h there declares and
// codegen/kernel.c lists. A test asks for a case of each form in tests/structure. All forms of a pattern share two
// rules, nearest_block and forms_supply_indices, which are needed before any sizes are known.
#pragma once

// A kernel takes the first form that suits it. A trip and a cooperative loop stand for whole loops, and are chosen
// apart.
// clang-format off
#define FORMS(X) \
    /* The form,              its rules,        what `explain` calls it */ \
    X(FORM_GPU_SINGLE,       GPU_SINGLE,       "registers") \
    X(FORM_GPU_SHARES,       GPU_SHARES,       "shares") \
    X(FORM_GPU_SWEEP,        GPU_SWEEP,        "one sweep") \
    X(FORM_GPU_MAP,          GPU_MAP,          "tiles") \
    X(FORM_GPU_COLUMNS,      GPU_COLUMNS,      "columns") \
    X(FORM_GPU_ROWS,         GPU_ROWS,         "rows") \
    X(FORM_GPU_NEST,         GPU_NEST,         "nested products") \
    X(FORM_GPU_MATRIX_UNITS, GPU_MATRIX_UNITS, "matrix units") \
    X(FORM_GPU_REGISTER_TILES, GPU_REGISTER_TILES, "register tiles") \
    X(FORM_GPU_SEGMENTS,     GPU_SEGMENTS,     "merge path") \
    X(FORM_GPU_CROSSWISE,    GPU_CROSSWISE,    "rows and columns") \
    X(FORM_GPU_CROSSWISE_FAR, GPU_CROSSWISE_FAR, "rows and far columns") \
    X(FORM_GPU_RESIDENT,     GPU_RESIDENT,     "resident rows") \
    X(FORM_GPU_LINES,        GPU_LINES,        "lines") \
    X(FORM_GPU_COLUMN_SCAN,  GPU_COLUMN_SCAN,  "column scan") \
    X(FORM_GPU_SCAN,         GPU_SCAN,         "look-back scan") \
    X(FORM_GPU_PRIVATE_BINS, GPU_PRIVATE_BINS, "private bins") \
    X(FORM_GPU_ROW_BINS,     GPU_ROW_BINS,     "private bins by rows") \
    X(FORM_GPU_ATOMIC_BINS,  GPU_ATOMIC_BINS,  "shared bins") \
    X(FORM_GPU_THREAD_LISTS, GPU_THREAD_LISTS, "shortlists in registers") \
    X(FORM_GPU_SHORTLIST,    GPU_SHORTLIST,    "shortlist") \
    X(FORM_GPU_PARTITION,    GPU_PARTITION,    "radix partition") \
    X(FORM_GPU_FFT,          GPU_FFT,          "butterflies in registers") \
    X(FORM_GPU_TRIP,         GPU_TRIP,         "tiles in registers") \
    X(FORM_GPU_STREAM,       GPU_STREAM,       "streamed planes") \
    X(FORM_GPU_LOOP,         GPU_LOOP,         "cooperative loop") \
    X(FORM_CPU_MAP,          CPU_MAP,          "tiles") \
    X(FORM_CPU_COLUMNS,      CPU_COLUMNS,      "columns") \
    X(FORM_CPU_ROWS,         CPU_ROWS,         "rows") \
    X(FORM_CPU_CONTRACTION,  CPU_CONTRACTION,  "packed blocks") \
    X(FORM_CPU_SEGMENTS,     CPU_SEGMENTS,     "merge path") \
    X(FORM_CPU_CROSSWISE,    CPU_CROSSWISE,    "rows and columns") \
    X(FORM_CPU_RESIDENT,     CPU_RESIDENT,     "resident rows") \
    X(FORM_CPU_LINES,        CPU_LINES,        "lines") \
    X(FORM_CPU_COLUMN_SCAN,  CPU_COLUMN_SCAN,  "column scan") \
    X(FORM_CPU_SCAN,         CPU_SCAN,         "look-back scan") \
    X(FORM_CPU_PRIVATE_BINS, CPU_PRIVATE_BINS, "private bins") \
    X(FORM_CPU_ATOMIC_BINS,  CPU_ATOMIC_BINS,  "shared bins") \
    X(FORM_CPU_SHORTLIST,    CPU_SHORTLIST,    "shortlist") \
    X(FORM_CPU_PARTITION,    CPU_PARTITION,    "radix partition") \
    X(FORM_CPU_FFT,          CPU_FFT,          "butterflies across lines") \
    X(FORM_CPU_TRIP,         CPU_TRIP,         "planes in the cache")
// clang-format on

#define AS_ENUMERATOR(form, rules, name) form,
typedef enum { FORMS(AS_ENUMERATOR) FORM_COUNT } Form;
#undef AS_ENUMERATOR
