// Who may use a file that takes the place of another.
#pragma once

// Gives a new file, which so far only its maker can use, the owner, group, mode and ACL of the one at `old_path`, as
// far as this process may. Whatever cannot be carried over leaves it open to fewer people, never to more.
void permissions_inherit(int file, const char *old_path);
