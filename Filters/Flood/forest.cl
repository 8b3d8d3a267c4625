/* Union-find for many work-items at once.
 *
 * A node's parent is itself or a lower node of its set, so the root is the lowest, whatever the
 * order of the unions. Work-items race on the parents, but whatever one of them reads there is an
 * ancestor, and a root changes only atomically. So a stale value does no harm, and the parents are
 * not volatile, which would keep them out of the nearest cache. Node 0 is always a root, and is
 * never read. */

typedef __global uint *forest;

VP_INLINE uint root_of(forest parents, uint node)
{
    uint parent = node ? parents[node] : 0;
    while (parent != node && parent != 0) {
        uint next = parents[parent];
        if (next != parent) parents[node] = next;
        node = parent;
        parent = next;
    }
    return parent;
}

VP_INLINE void join(forest parents, uint a, uint b)
{
    a = root_of(parents, a);
    b = root_of(parents, b);
    while (a != b) {
        uint high = max(a, b), low = min(a, b), seen = atomic_cmpxchg(parents + high, high, low);
        if (seen == high) return;
        a = root_of(parents, seen);
        b = root_of(parents, low);
    }
}
