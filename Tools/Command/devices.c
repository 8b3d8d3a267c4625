/* `voxpipe devices`: where filters can run, and what is missing if there is no GPU. */
#include "command.h"
#include "json.h"
#include "terminal.h"

#include <string.h>

enum { JSON };

static void print_text(void)
{
    const vp_device_info *device;
    for (size_t i = 0; (device = vp_context_device(NULL, i)); i++) {
        const char *unit = strcmp(device->id, "cpu") == 0 ? "thread" : "compute unit";
        print_wrapped(stdout, device->id, 11, "%s (%s)\n%s, %d %s%s, %.1f GiB%s", device->name,
                      device->kind, device->driver, device->compute_units, unit,
                      device->compute_units == 1 ? "" : "s",
                      ldexp((double)device->memory_bytes, -30), device->has_f64 ? "" : ", no f64");
    }
    const char *advice = vp_context_device_advice(NULL);
    if (!*advice) return;
    putchar('\n');
    print_wrapped(stdout, "", 0, "%s", advice);
}

static void print_json(void)
{
    json out = {stdout};
    json_begin_object(&out, NULL);
    json_begin_list(&out, "devices");
    const vp_device_info *device;
    for (size_t i = 0; (device = vp_context_device(NULL, i)); i++) {
        json_begin_object(&out, NULL);
        json_text(&out, "id", device->id);
        json_text(&out, "kind", device->kind);
        json_text(&out, "name", device->name);
        json_text(&out, "driver", device->driver);
        json_integer(&out, "compute_units", device->compute_units);
        json_boolean(&out, "has_f64", device->has_f64);
        json_boolean(&out, "is_exact", device->is_exact);
        json_integer(&out, "memory_bytes", (int64_t)device->memory_bytes);
        json_integer(&out, "max_buffer_bytes", (int64_t)device->max_buffer_bytes);
        json_end_object(&out);
    }
    json_end_list(&out);
    json_text(&out, "advice", vp_context_device_advice(NULL));
    json_end_object(&out);
}

static outcome execute(const arguments *given)
{
    if (given->values[JSON])
        print_json();
    else
        print_text();
    return SUCCESS;
}

const command devices_command = {
    .name = "devices",
    .summary = "Lists the CPU and the OpenCL devices, and says how to get a missing one",
    .options = {[JSON] = {"--json", NULL, "print JSON"}},
    .execute = execute,
};
