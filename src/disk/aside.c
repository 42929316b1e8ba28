#include "disk/aside.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "disk/file.h"

/* The first of F.replaced.1, F.replaced.2, ... that is free. */
static bool choose_name(const struct mcr_paths *paths, struct mcr_path *name,
                        struct mcr_paths *aside, struct mcr_error *error)
{
    bool vacant = false;
    for (unsigned number = 1; !vacant; number++) {
        (void)snprintf(name->text, sizeof name->text, "%s.replaced.%u", paths->data, number);
        if (!mcr_paths_init(aside, name->text, error) ||
            !mcr_paths_are_vacant(aside, &vacant, error))
            return false;
    }
    return true;
}

static bool keep_as(const char *path, const char *name, struct mcr_error *error)
{
    return mcr_file_link(path, name) || errno == ENOENT ||
           MCR_FAIL(error, "cannot keep %s as %s: %m", path, name);
}

static bool keep_all(const struct mcr_paths *paths, const struct mcr_paths *aside,
                     struct mcr_error *error)
{
    struct mcr_generations journals;
    if (!mcr_paths_list_journals(paths, &journals, error))
        return false;
    bool ok = keep_as(paths->data, aside->data, error);
    for (size_t i = 0; ok && i < journals.count; i++) {
        struct mcr_path old_name = mcr_paths_journal(paths, journals.numbers[i]);
        struct mcr_path new_name = mcr_paths_journal(aside, journals.numbers[i]);
        ok = keep_as(old_name.text, new_name.text, error);
    }
    free(journals.numbers);
    return ok;
}

bool mcr_set_aside(const struct mcr_directory *directory, struct mcr_path *aside,
                   struct mcr_error *error)
{
    struct mcr_paths kept;
    bool vacant;
    aside->text[0] = '\0';
    if (!mcr_paths_are_vacant(&directory->paths, &vacant, error))
        return false;
    return vacant ||
           (choose_name(&directory->paths, aside, &kept, error) &&
            keep_all(&directory->paths, &kept, error) && mcr_directory_sync(directory, error));
}
