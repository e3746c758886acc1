#include "loader/trade.h"

#include "loader/shipment.h"

void gw_trade_open(gw_trade *trade, gw_run *run) {
    gw_line_init(&trade->line, run);
    run->line = &trade->line;
    trade->line.sampled.limit = trade->ordered = run->first;
    trade->assembler = (gw_assembler){run->recipe, .pool = run->queue.pool};
    trade->post.traffic = &run->counters->sent;
}

void gw_trade_close(gw_trade *trade) {
    gw_batch_release(trade->batch);
    trade->batch = NULL;
    gw_assembler_free(&trade->assembler);
    gw_line_free(&trade->line);
    gw_post_close_boxes(&trade->post);
}

static gw_status start(gw_trade *trade, gw_error *err) {
    GW_TRY(gw_post_open_boxes(&trade->post, trade->line.run->recipe->owners.section, err));
    return gw_line_open_intake(&trade->line, &trade->assembler.intake, err);
}

static gw_status list_rows(gw_trade *trade, gw_job *const *jobs, size_t count, gw_error *err) {
    gw_line *line = &trade->line;
    if (trade->ordered == line->first)
        GW_TRY(gw_line_plan_window(line, jobs, count, err));
    for (size_t j = 0; j < count; j++)
        GW_TRY(gw_job_list_rows(jobs[j], line->run->recipe, line->window.hot, err));
    return GW_OK;
}

/* Lets the jobs before end on to the window. */
static gw_status order(gw_trade *trade, int64_t end, gw_error *err) {
    gw_line *line = &trade->line;
    size_t count = (size_t)(end - trade->ordered);
    GW_SCOPED(gw_buffer) list = {0};
    trade->post.topic.task = GW_ORDERING;
    gw_status status = gw_buffer_reserve(&list, count, sizeof(void *), err);
    if (status != GW_OK)
        return gw_post_confirm(&trade->post, status, err);
    gw_job **jobs = list.data;
    gw_channel_list_held(&line->sampled, jobs, count);
    for (size_t j = 0; j < count; j++)
        GW_TRY(gw_order_rows(&trade->post, line->run->recipe, jobs[j], err));
    GW_TRY(gw_post_confirm(&trade->post, list_rows(trade, jobs, count, err), err));
    gw_channel_set_limit(&line->sampled, trade->ordered = end);
    if (end == line->run->seeds->batches)
        gw_channel_close(&line->sampled);
    return GW_OK;
}

/* The job of this number, if its batch can be begun. */
static gw_job *opened_job(gw_line *line, int64_t number) {
    gw_job *cut = line->window.cut;
    if (cut && cut->number == number)
        return cut;
    return gw_channel_await_job(&line->swept, number, 0) > number ? gw_channel_peek(&line->swept)
                                                                  : NULL;
}

static gw_status ship_early(gw_trade *trade, gw_job *job, gw_error *err) {
    trade->post.topic.task = GW_SHIPPING;
    gw_status status = gw_assemble_begin(&trade->assembler, job, &trade->batch, err);
    return gw_ship_rows(&trade->post, &trade->assembler, job, trade->batch, true, status, err);
}

static gw_status ship_rest(gw_trade *trade, gw_error *err) {
    gw_line *line = &trade->line;
    gw_job *job = gw_channel_peek(&line->swept);
    trade->post.topic.task = GW_SHIPPING;
    trade->assembler.hot = line->window.hot;
    GW_TRY(gw_ship_rows(&trade->post, &trade->assembler, job, trade->batch, false, GW_OK, err));
    GW_TRY(gw_post_confirm(&trade->post,
                           gw_assemble_finish(&trade->assembler, job, trade->batch, err), err));
    gw_job_destroy(gw_channel_pop(&line->swept));
    gw_run_deliver(line->run, trade->batch);
    trade->batch = NULL;
    return GW_OK;
}

/* Of each, the least among the ranks counts. UNWANTED batches lie beyond what a window needs yet.
 */
enum { ORDERED, SAMPLED, OPENED, SWEPT, FLOWING, UNWANTED, FACTS };

static gw_status await_progress(gw_trade *trade, int64_t batch, int timeout_ms, int64_t *facts,
                                gw_job **opened, gw_error *err) {
    gw_line *line = &trade->line;
    if (!trade->post.outbox.data)
        GW_TRY(start(trade, err));
    bool ordered = batch < trade->ordered;
    facts[ORDERED] = trade->ordered;
    *opened = opened_job(line, batch);
    bool idle = ordered && (trade->batch || !*opened);
    facts[SWEPT] = gw_channel_await_job(&line->swept, batch, idle ? timeout_ms : 0);
    facts[OPENED] = (*opened = *opened ?: opened_job(line, batch)) != NULL;
    facts[SAMPLED] = gw_channel_await_job(&line->sampled, batch, ordered ? 0 : timeout_ms);
    size_t waiting = gw_channel_length(&line->sampled);
    /* Orders take memory, so they go out just ahead of the window. The first group's all go at
     * once, to choose the hot rows by. */
    facts[UNWANTED] = trade->ordered == line->first ? 0
                                                    : line->run->seeds->batches - facts[SAMPLED] +
                                                          (int64_t)waiting - GW_ORDERED_AHEAD;
    /* A sampler stops while its window is behind, which only taking batches can change. */
    facts[FLOWING] =
        facts[SAMPLED] > trade->ordered || waiting <= line->run->plan->group / GW_GROUP_OVERLAP;
    return gw_queue_check(&line->run->queue, err);
}

gw_status gw_trade_poll(gw_trade *trade, gw_position at, int timeout_ms, gw_status status,
                        gw_trade_result *result, gw_error *err) {
    gw_post *post = &trade->post;
    int64_t least[FACTS] = {0};
    gw_job *opened = NULL;
    if (status == GW_OK)
        status = await_progress(trade, at.batch, timeout_ms, least, &opened, err);
    post->topic = (gw_post_topic){post->topic.loader, at.epoch, at.batch, GW_POLLING};
    GW_TRY(gw_post_announce(post, least, FACTS, status, err));
    *result = GW_TRADE_RESTART;
    for (const gw_note *note = post->notes; note < post->notes + post->ranks.world_size; note++) {
        if (note->facts[ORDERED] != trade->ordered)
            return GW_OK;
        for (size_t fact = 0; fact < FACTS; fact++)
            least[fact] = note->facts[fact] < least[fact] ? note->facts[fact] : least[fact];
    }
    *result = least[SWEPT] > at.batch ? GW_TRADE_QUEUED : GW_TRADE_WAITING;
    gw_channel_hurry(&trade->line.sampled, !least[FLOWING]);
    double mark = gw_now();
    int64_t wanted = trade->line.run->seeds->batches - least[UNWANTED];
    int64_t end = wanted < least[SAMPLED] ? wanted : least[SAMPLED];
    if (end > trade->ordered)
        GW_TRY(order(trade, end, err));
    if (least[OPENED] && !trade->batch)
        GW_TRY(ship_early(trade, opened, err));
    if (*result == GW_TRADE_QUEUED)
        GW_TRY(ship_rest(trade, err));
    gw_traffic_add(post->traffic, 0, mark);
    return GW_OK;
}
