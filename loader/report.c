/* Where an epoch's time went, and what would help. */
#include "loader/report.h"

static const char *find_bottleneck(const gw_report *report, gw_counters *counters) {
    const gw_plan *plan = &report->plan;
    if (report->batches == 0)
        return "none yet: no batch has been taken";
    if (report->stalled_seconds < report->seconds / 4)
        return "the consumer: batches were ready in time, so only a faster model would help";
    if (report->exchanging_seconds > report->stalled_seconds / 2)
        return "exchanging rows with other ranks: a faster network or narrower rows would help";
    if (report->writing_seconds > report->reading_seconds &&
        report->writing_seconds > report->sampling_seconds)
        return "writing scratch files: a faster disk for them, or doing without, would help";
    if (report->reading_seconds < report->sampling_seconds ||
        report->reading_seconds < report->gathering_seconds)
        return report->sampling_seconds > report->gathering_seconds
                   ? "sampling: more threads or smaller fan-outs would help"
                   : "gathering: more threads or narrower rows would help";
    if (counters->topology.seconds > report->reading_seconds / 2)
        return "reading the topology: more memory would help";
    if (plan->window_batches < 2)
        return "reading rows, with no room for batches to share a sweep: more memory or a scratch "
               "directory would help";
    return plan->scratch
               ? "reading rows: more memory, more scratch space or a faster disk would help"
               : "reading rows: more memory or a scratch directory would help";
}

void gw_report_complete(gw_report *report, const gw_loader_plan *plan, gw_counters *counters) {
    report->plan = plan->shown;
    if (counters->hot_bytes + counters->window_bytes > 0) {
        report->plan.hot_rows = counters->hot_bytes;
        report->plan.window = counters->window_bytes;
        report->plan.window_batches = (int64_t)counters->window_batches;
    }
    report->sampling_seconds = counters->sampling;
    report->gathering_seconds = counters->gathering;
    report->idle_seconds = counters->idle;
    report->reading_seconds =
        counters->topology.seconds + counters->rows.seconds + counters->lone.seconds;
    report->read_bytes = counters->topology.bytes + counters->rows.bytes + counters->lone.bytes;
    report->written_bytes = counters->written.bytes;
    report->writing_seconds = counters->written.seconds;
    report->exchanging_seconds = counters->sent.seconds;
    report->sent_bytes = counters->sent.bytes;
    report->bottleneck = find_bottleneck(report, counters);
}
