<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * @var Page $page
 * @var Table $table
 * @var Query $query
 * @var bool $isWhole whether the table has the page to itself
 */

$most = max([1, ...array_column($table->rows, 'views')]);
$figures = Labels::figures($query->metric, $table->hasVisitors);
if (!$isWhole) {
    unset($figures['deduplicated']);
}

?>
<div>
    <table>
        <thead>
            <tr>
                <?php if ($isWhole) : ?>
                    <th scope="col" class="place" aria-label="Place">#</th>
                <?php endif ?>
                <th scope="col" class="name"><h2><?= $page->text(Table::heading($table->name)) ?></h2></th>
                <?php foreach ($figures as $figure => $name) : ?>
                    <th scope="col" data-figure="<?= $figure ?>"><?= $page->text($name) ?></th>
                <?php endforeach ?>
            </tr>
        </thead>
        <tbody>
            <?php foreach (array_filter([$table->earlier, ...$table->rows, $table->rest]) as $row) : ?>
                <tr<?= $row->place === null ? ' class="rest"' : '' ?>>
                    <?php if ($isWhole) : ?>
                        <td class="place"><?= $row->place === null ? '' : $page->number($row->place) ?></td>
                    <?php endif ?>
                    <th scope="row" class="name">
                        <?php if ($row->place === null) : ?>
                            <?= $page->label($row->label) ?>
                        <?php else : ?>
                            <svg class="share" aria-hidden="true">
                                <rect width="<?= round($row->views / $most * 100, 1) ?>%" height="100%" rx="5"/>
                            </svg>
                            <?php $url = $page->text($query->url($table->filter($row))) ?>
                            <a href="<?= $url ?>"><?= $page->label($row->label) ?></a>
                        <?php endif ?>
                    </th>
                    <?php foreach (array_keys($figures) as $figure) : ?>
                        <td data-figure="<?= $figure ?>"><?= $page->number($row->$figure) ?></td>
                    <?php endforeach ?>
                </tr>
            <?php endforeach ?>
        </tbody>
    </table>
    <?php if ($table->visitorsBegin !== null) : ?>
        <small>These visitors were not counted before <?= Dates::format($table->visitorsBegin, 'j M Y') ?>.</small>
    <?php endif ?>
</div>
