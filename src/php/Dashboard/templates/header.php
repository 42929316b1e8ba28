<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * @var Page $page
 * @var Report $report
 */

$query = $report->query;
$dates = $query->dates;
$metrics = $report->metrics();
$filters = $report->filters();
$choice = static fn (string $label, array $changes, bool $isCurrent): string => sprintf(
    '<a class="button" href="%s"%s>%s</a>',
    $page->text($query->url($changes + ['table' => $query->table])),
    $isCurrent ? ' aria-current="true"' : '',
    $page->text($label),
);

?>
<header>
    <div class="row apart">
        <h1><a href="?"><?= $page->name() ?></a></h1>
        <?php if ($report->hasVisitorsAndHours()) : ?>
            <?php $live = $report->liveVisitors() ?>
            <p id="live"><?= number_format($live) ?> visitor<?= $live === 1 ? '' : 's' ?> in the last 5 minutes</p>
        <?php endif ?>
    </div>
    <div class="row apart">
        <nav class="row" aria-label="Period">
            <?php foreach (Dates::PERIODS as $period => [$label]) : ?>
                <?= $choice($label, ['period' => $period], $period === $dates->period) ?>
            <?php endforeach ?>
        </nav>
        <form class="row" autocomplete="off">
            <label>From <input type="date" name="from" value="<?= $page->text($dates->from) ?>" required></label>
            <label>to <input type="date" name="to" value="<?= $page->text($dates->to) ?>" required></label>
            <?php foreach ($query->hiddenFields() as $name => $value) : ?>
                <input type="hidden" name="<?= $page->text($name) ?>" value="<?= $page->text($value) ?>">
            <?php endforeach ?>
            <button class="button">Show</button>
        </form>
    </div>
    <?php if (count($metrics) > 1) : ?>
        <nav class="row" aria-label="What is counted">
            <?php foreach ($metrics as $metric) : ?>
                <?= $choice(ucfirst($metric), ['metric' => $metric], $metric === $query->metric) ?>
            <?php endforeach ?>
        </nav>
    <?php endif ?>
    <?php if ($filters !== []) : ?>
        <nav class="row" aria-label="Filters">
            <?php foreach ($filters as [$name, $label, $without]) : ?>
                <a class="button filter" href="<?= $page->text($without) ?>" title="Remove this filter">
                    <?= $page->text($name) ?>: <?= $page->label($label) ?> <span aria-label="Remove">×</span>
                </a>
            <?php endforeach ?>
        </nav>
    <?php endif ?>
</header>
