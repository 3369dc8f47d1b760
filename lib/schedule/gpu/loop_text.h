// A cooperative kernel as text, for its digest. Equal text means that the same machine code serves.
#pragma once

#include "schedule/gpu/loop.h"

void member_print(Text *text, const Lineup *lineup, const Member *member);
void cooperation_print(Text *text, const Cooperation *loop);
