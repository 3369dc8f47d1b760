// If the group cannot be kept, people change sides: members of the old group come to count as others, and some others
// as the group. So then both get only what both had.
#include "support/permissions.h"

#include <errno.h>
#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char POSIX_ACL[] = "system.posix_acl_access", NFS_ACL[] = "system.nfs4_acl";

typedef struct posix_acl_xattr_entry AclEntry;

static mode_t narrow_mode(mode_t mode) {
    mode_t shared = mode >> 3 & mode & S_IRWXO;
    return (mode & S_IRWXU) | shared << 3 | shared;
}

static void narrow_acl(char *acl, size_t length) {
    AclEntry *first = (AclEntry *)(acl + sizeof(struct posix_acl_xattr_header));
    AclEntry *end = (AclEntry *)(acl + length);
    unsigned shared = ACL_READ | ACL_WRITE | ACL_EXECUTE;
    for (const AclEntry *entry = first; entry < end; entry++)
        if (entry->e_tag != ACL_USER_OBJ && entry->e_tag != ACL_USER) shared &= entry->e_perm;
    for (AclEntry *entry = first; entry < end; entry++)
        if (entry->e_tag == ACL_GROUP_OBJ || entry->e_tag == ACL_OTHER) entry->e_perm = shared;
}

static bool is_absent(int cause) {
    return cause == ENODATA || cause == ENOTSUP;
}

// Returns whether the old file has such an ACL, or may have. One that is copied sets the mode too.
static bool copy_acl(int file, const char *old_path, const char *name, bool keeps_group) {
    if (getxattr(old_path, name, NULL, 0) < 0) return !is_absent(errno);
    char *acl = malloc(XATTR_SIZE_MAX);
    ssize_t length = acl ? getxattr(old_path, name, acl, XATTR_SIZE_MAX) : 0;
    bool is_usable = length > 0 && (keeps_group || name == POSIX_ACL);
    if (is_usable && !keeps_group) narrow_acl(acl, (size_t)length);
    if (is_usable) fsetxattr(file, name, acl, (size_t)length, 0);
    free(acl);
    return true;
}

static void copy_access(int file, const char *old_path, mode_t mode, bool keeps_group) {
    if (copy_acl(file, old_path, POSIX_ACL, keeps_group)) return;
    // A wider mode would bring to life the entries that the new file has got from its folder.
    if (fremovexattr(file, POSIX_ACL) != 0 && !is_absent(errno)) return;
    fchmod(file, keeps_group ? mode & ACCESSPERMS : narrow_mode(mode));
    copy_acl(file, old_path, NFS_ACL, keeps_group);
}

static bool give_to(int file, uid_t owner, gid_t group) {
    return fchown(file, owner, group) == 0;
}

// The owner comes last, since nothing more may be changed of a file that has been given away.
void permissions_inherit(int file, const char *old_path) {
    struct stat old;
    if (stat(old_path, &old) != 0) return;
    bool keeps_group = give_to(file, (uid_t)-1, old.st_gid);
    copy_access(file, old_path, old.st_mode, keeps_group);
    give_to(file, old.st_uid, (gid_t)-1);
}
