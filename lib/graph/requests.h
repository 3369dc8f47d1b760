// Outputs that the caller asks for, and the spec does not list.
#pragma once

#include "graph/draft.h"

// The output of that name, which is added if need be. Fails with STATUS_USAGE unless the spec binds the name outside
// procedures.
OutputDraft *draft_request_output(Draft *draft, const char *name);
