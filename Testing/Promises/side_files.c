/* Tables, transforms, events and previews are replaced as safely as images. */
#include "Testing/IO/files.h"
#include "Testing/Promises/tracer.h"

#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *path, *steps;
} writers[] = {
    {"a.csv", "phantom 12 ! threshold lower=0.5 ! measure path=a.csv"},
    {"a.tfm", "phantom 16,16 name=f ! register fixed=@f levels=1 iterations=1 save=a.tfm"},
    {"a.events", "constant 2,2,2 value=1 ! simulate_events a.events decays=50"},
    {"a.png", "phantom 8,8 ! preview a.png"},
};

static const mishap mishaps[] = {KILL, FULL_DISK, INTERRUPT, BAD_CALL};

static bool holds(const char *path, const void *due, size_t due_bytes)
{
    size_t bytes = 0;
    unsigned char *found = load_file(path, &bytes);
    const bool same = bytes == due_bytes && memcmp(found, due, bytes) == 0;
    free(found);
    return same;
}

START_TEST(a_mishap_at_any_call_leaves_a_whole_file)
{
    static const char old[] = "what was there before";
    const char *path = writers[_i % ROWS(writers)].path, *steps = writers[_i % ROWS(writers)].steps;
    const bool all = testing_all();
    trial plan = {mishaps[_i / ROWS(writers) % ROWS(mishaps)], .only_changes = !all,
                  .on_network = _i >= ROWS(writers) * ROWS(mishaps)};
    ck_assert_int_eq(await_steps(start_steps(steps, 0)), VP_OK);
    size_t bytes = 0;
    unsigned char *fresh = load_file(path, &bytes);
    int kept = 0;
    for (;; plan.at++) {
        save_text(path, old);
        const verdict end = run_traced(steps, &plan);
        if (!end.happened) break;
        const bool is_old = holds(path, old, strlen(old)), is_new = holds(path, fresh, bytes);
        const bool may_be_new = plan.mishap == KILL;
        ck_assert_msg(end.status == VP_OK ? is_new : is_old || (is_new && may_be_new),
                      "%s, mishap %d at call %d: status %d", path, plan.mishap, plan.at,
                      end.status);
        kept += is_old;
        if (plan.mishap == KILL || plan.mishap == BAD_CALL)
            ck_assert_int_eq(await_steps(start_steps("constant 1 ! write b.raw", 0)), VP_OK);
        remove("b.raw");
        ck_assert_int_eq(count_entries("."), 1);
    }
    ck_assert(holds(path, fresh, bytes));
    ck_assert(kept > 0 || (plan.mishap == INTERRUPT && !all));
    if (all) printf("%s, mishap %d: %d calls\n", path, plan.mishap, plan.at);
    free(fresh);
}
END_TEST

void add_tests(TCase *tests)
{
    require_tracing();
    setvbuf(stdout, NULL, _IONBF, 0);
    const int count = ROWS(writers) * (testing_all() ? 2 * ROWS(mishaps) : 3);
    tcase_add_loop_test(tests, a_mishap_at_any_call_leaves_a_whole_file, 0, count);
}
