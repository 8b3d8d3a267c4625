/* What this process may use of the machine, and its clocks. */
#ifndef VP_CORE_MACHINE_H
#define VP_CORE_MACHINE_H

#include <stddef.h>
#include <stdint.h>

typedef enum vp_simd { VP_SIMD_BASELINE, VP_SIMD_AVX2, VP_SIMD_AVX512 } vp_simd;

/* The best level that both the processor and the build have. */
vp_simd vp_machine_simd(void);
/* The affinity mask's processors, or the cgroup's quota if that is less. */
int vp_machine_threads(void);
/* Physical memory, or the cgroup's limit if that is less. */
size_t vp_machine_memory(void);

/* The tightest limit on the cgroup named in `membership` (as /proc/self/cgroup) or its ancestors
 * under `root` (as /sys/fs/cgroup), in processors and in bytes; infinite if there is none. */
double vp_cgroup_processors(const char *membership, const char *root);
double vp_cgroup_memory(const char *membership, const char *root);

int64_t vp_nanoseconds(void);
/* A modification time: later than every earlier call's, on any thread, and never 0. */
uint64_t vp_tick(void);

#endif
