/* The primaries of a Redis Cluster, each of which has keys that no other has. */
#ifndef MCR_TOOL_IMPORT_CLUSTER_H
#define MCR_TOOL_IMPORT_CLUSTER_H

#include "tool/import/remote.h"

struct mcr_import_primary {
    char *host;
    int port;
    char *slots; /* as CLUSTER NODES lists them */
};

/* It starts as zeros. */
struct mcr_import_cluster {
    struct mcr_import_primary *primaries;
    size_t count; /* 0 if the server is no part of a cluster */
};

/* Asks any one server. Free the cluster in the end, whatever the outcome. */
MCR_CHECKED bool mcr_import_cluster_read(struct mcr_import_cluster *cluster,
                                         struct mcr_remote *redis);
void mcr_import_cluster_free(struct mcr_import_cluster *cluster);

/*
 * Fails unless the server still has just the slots that it had, and none is on its way in or out.
 * A key that moves to a server which has been scanned already would otherwise be missed.
 */
MCR_CHECKED bool mcr_import_primary_check(const struct mcr_import_primary *primary,
                                          struct mcr_remote *redis);

#endif
