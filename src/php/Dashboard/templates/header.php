<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * @var Page $page
 * @var Query $query
 * @var list<array{string, string, string}> $filters
 * @var array<string> $metrics
 * @var ?int $live
 * @var list<string> $warnings
 */

$typed = $query->typedDates;
$choice = static fn (string $label, array $changes, bool $isCurrent): string => sprintf(
    '<a class="button" href="%s"%s>%s</a>',
    $page->text($query->urlHere($changes)),
    $isCurrent ? ' aria-current="true"' : '',
    $page->text($label),
);

?>
<header>
    <div class="row apart">
        <h1><a href="?"><?= $page->name() ?></a></h1>
        <?php if ($live !== null) : ?>
            <p id="live" data-url="<?= $page->text($query->url(['period' => 'today', 'live' => 1])) ?>">
                <?= Labels::liveCount($live) ?>
            </p>
        <?php endif ?>
    </div>
    <?php foreach ($warnings as $warning) : ?>
        <p class="card warning"><?= $page->text($warning) ?></p>
    <?php endforeach ?>
    <div class="row apart">
        <nav id="periods" class="row" aria-label="Period">
            <?php foreach (Dates::PERIODS as $period => $label) : ?>
                <?= $choice($label, ['period' => $period], $period === $query->dates->period && !$query->mistakes) ?>
            <?php endforeach ?>
        </nav>
        <form id="dates" class="row" autocomplete="off">
            <label>From <input type="date" name="from" value="<?= $page->text($typed['from']) ?>" required></label>
            <label>to <input type="date" name="to" value="<?= $page->text($typed['to']) ?>" required></label>
            <?= $page->hiddenFields($query->hiddenFields('from', 'to', 'period')) ?>
            <button class="button">Show</button>
        </form>
    </div>
    <?php if (count($metrics) > 1) : ?>
        <nav id="metrics" class="row" aria-label="What is counted">
            <?php foreach ($metrics as $metric) : ?>
                <?= $choice(ucfirst($metric), ['metric' => $metric], $metric === $query->metric) ?>
            <?php endforeach ?>
        </nav>
    <?php endif ?>
    <?php if ($filters !== []) : ?>
        <nav id="filters" class="row" aria-label="Filters">
            <?php foreach ($filters as [$name, $label, $without]) : ?>
                <a class="button filter" href="<?= $page->text($without) ?>" title="Remove this filter">
                    <?= $page->text($name) ?>: <?= $page->label($label) ?> <span aria-label="Remove">×</span>
                </a>
            <?php endforeach ?>
        </nav>
    <?php endif ?>
</header>
