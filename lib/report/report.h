// What programs and runs have to say for themselves, as text. These unwind through the text's arena when they fail.
#pragma once

#include "exec/tune.h"

typedef enum { EXPLAIN_TEXT, EXPLAIN_JSON, EXPLAIN_DOT } ExplainStyle;

// The type and shape of every input and output.
void report_signature(Text *text, Program *program);
void report_explain(Text *text, Program *program, ExplainStyle style);
void report_graph(Text *text, const Program *program);
void report_plan(Text *text, Program *program);
void report_scalar_form(Text *text, Program *program);
void report_code(Text *text, Program *program, CodeLevel level);
void report_profile(Text *text, Run *run, bool as_json);
void report_tuning(Text *text, TunedVec kernels, bool as_json);
void report_devices(Text *text, bool as_json);
