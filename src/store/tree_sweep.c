/* Moving a tree's blocks out of the chunks that the heap is draining, a few at a time. */
#include "store/tree.h"

enum {
    CHILDREN_PER_STEP = 32
};

static bool sweep_node(struct mcr_node *node, struct mcr_sweep *sweep, bool resumes,
                       unsigned *budget);

/*
 * Moves the node's children and all below them, in order, until the budget is spent. If `resumes`,
 * the sweep's levels lead to this node, and it goes on from the next of them. True at the end.
 */
static bool sweep_half(struct mcr_node *node, struct mcr_sweep *sweep, bool resumes,
                       unsigned *budget)
{
    mcr_level_t from = resumes ? sweep->levels[node->depth] : 0;
    mcr_level_t start = from;
    mcr_child_t child = mcr_node_floor(node, &start);
    if (!child)
        child = mcr_node_first(node, &start);
    for (; child; child = mcr_node_next(node, &start)) {
        bool resumes_below = resumes && start == from && sweep->depth > node->depth + 1U;
        sweep->levels[node->depth] = start;
        if (*budget == 0) {
            sweep->depth = node->depth + 1U;
            return false;
        }
        if (!resumes_below)
            --*budget;
        child = mcr_node_move_child(node, start, child);
        if (mcr_child_is_node(child) &&
            !sweep_node(mcr_child_node(child), sweep, resumes_below, budget))
            return false;
    }
    return true;
}

static bool sweep_node(struct mcr_node *node, struct mcr_sweep *sweep, bool resumes,
                       unsigned *budget)
{
    bool resumes_in_twin = resumes && mcr_set_has(sweep->in_twin, node->depth);
    sweep->in_twin &= ~mcr_set_of(node->depth);
    if (!resumes_in_twin && !sweep_half(node, sweep, resumes, budget))
        return false;
    sweep->in_twin |= mcr_set_of(node->depth);
    return !node->twin || sweep_half(node->twin, sweep, resumes_in_twin, budget);
}

bool mcr_tree_sweep(struct mcr_tree *tree, struct mcr_sweep *sweep)
{
    unsigned budget = CHILDREN_PER_STEP;
    tree->changes++;
    mcr_node_move_directory(&tree->root);
    if (tree->root.twin)
        mcr_node_move_directory(tree->root.twin);
    if (!sweep_node(&tree->root, sweep, sweep->depth > 0, &budget))
        return false;
    sweep->depth = 0;
    return true;
}
