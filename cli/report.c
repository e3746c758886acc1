#include "cli/report.h"

#include <string.h>

void print_plan(const gw_plan *plan) {
    bool in_memory = strcmp(plan->reader, "memory") == 0;
    printf("plan        %s budget, %s%s\n", gw_format_size(plan->budget).text,
           in_memory ? "all in " : "sweeps by ", plan->reader);
    printf("  resident  %-9s topology %s, tensors %s\n", gw_format_size(plan->resident).text,
           plan->topology_resident ? "held" : "swept", plan->tensors_resident ? "held" : "swept");
    printf("  batches   %s\n", gw_format_size(plan->batches).text);
    if (in_memory) {
        printf("  sampling  %s\n", gw_format_size(plan->sampling).text);
        return;
    }
    printf("  sampling  %-9s %s batches together\n", gw_format_size(plan->sampling).text,
           format_count(plan->sampled_together).text);
    printf("  hot rows  %s\n", gw_format_size(plan->hot_rows).text);
    printf("  window    %-9s %s batches share a sweep\n", gw_format_size(plan->window).text,
           format_count(plan->window_batches).text);
    if (plan->scratch)
        printf("  scratch   %s on disk\n", gw_format_size(plan->scratch).text);
}

void print_report(const gw_report *report) {
    printf("time        %.2f s: sampling %.2f, reading %.2f, writing %.2f, gathering %.2f, waiting "
           "for the consumer %.2f\n",
           report->seconds, report->sampling_seconds, report->reading_seconds,
           report->writing_seconds, report->gathering_seconds, report->idle_seconds);
    printf("bytes       %s read and %s written, for %s of rows\n",
           gw_format_size(report->read_bytes).text, gw_format_size(report->written_bytes).text,
           gw_format_size(report->used_bytes).text);
    printf("bottleneck  %s\n", report->bottleneck);
}

json_t *plan_json(const gw_plan *plan) {
    return json_pack("{sI sI sI sI sI sI sI sb sb sI sI ss}", "budget", (json_int_t)plan->budget,
                     "resident", (json_int_t)plan->resident, "batches", (json_int_t)plan->batches,
                     "sampling", (json_int_t)plan->sampling, "hot_rows", (json_int_t)plan->hot_rows,
                     "window", (json_int_t)plan->window, "scratch", (json_int_t)plan->scratch,
                     "topology_resident", plan->topology_resident, "tensors_resident",
                     plan->tensors_resident, "sampled_together", (json_int_t)plan->sampled_together,
                     "window_batches", (json_int_t)plan->window_batches, "reader", plan->reader);
}

json_t *report_json(const gw_report *report) {
    return json_pack(
        "{sI sf sf sf sf sf sf sf sI sI sI ss so}", "batches", (json_int_t)report->batches,
        "seconds", report->seconds, "sampling_seconds", report->sampling_seconds, "reading_seconds",
        report->reading_seconds, "writing_seconds", report->writing_seconds, "gathering_seconds",
        report->gathering_seconds, "idle_seconds", report->idle_seconds, "stalled_seconds",
        report->stalled_seconds, "read_bytes", (json_int_t)report->read_bytes, "written_bytes",
        (json_int_t)report->written_bytes, "used_bytes", (json_int_t)report->used_bytes,
        "bottleneck", report->bottleneck, "plan", plan_json(&report->plan));
}
