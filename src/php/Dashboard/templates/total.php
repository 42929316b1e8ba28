<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * @var Page $page
 * @var string $id
 * @var Total $total
 * @var bool $isToday
 */

// A day that has only begun would always look like a fall.
$change = $isToday ? null : $total->change();

?>
<div id="<?= $page->text($id) ?>">
    <h2><?= $page->text($total->name) ?></h2>
    <strong><?= $total->value === null ? '–' : number_format($total->value) ?></strong>
    <?php if ($total->begins !== null) : ?>
        <small>not counted before <?= Dates::format($total->begins, 'j M Y') ?></small>
    <?php elseif ($total->previous !== null) : ?>
        <small>
            <?php if ($change) : ?>
                <b class="<?= $change > 0 ? 'up' : 'down' ?>">
                    <?= $change > 0 ? '+' : '−' ?><?= number_format(abs($change), 1) ?>%
                </b>
                from <?= number_format($total->previous) ?>
            <?php else : ?>
                <?= number_format($total->previous) ?> <?= $isToday ? 'in all of yesterday' : 'before' ?>
            <?php endif ?>
        </small>
    <?php endif ?>
</div>
