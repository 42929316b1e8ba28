<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * @var Page $page
 * @var Table $table
 * @var Query $query
 */

$most = max([1, ...array_column($table->rows, 'views')]);

?>
<table>
    <thead>
        <tr>
            <th scope="col"><h2><?= $page->text($table->heading) ?></h2></th>
            <th scope="col"><?= $query->metric === Query::DEFAULT_METRIC ? 'Views' : 'Count' ?></th>
            <th scope="col">Unique</th>
        </tr>
    </thead>
    <tbody>
        <?php foreach ($table->rows as $row) : ?>
            <tr>
                <th scope="row">
                    <svg class="share" aria-hidden="true">
                        <rect width="<?= round($row->views / $most * 100, 1) ?>%" height="100%" rx="5"/>
                    </svg>
                    <a href="<?= $page->text($query->url($table->filter($row))) ?>"><?= $page->label($row->label) ?></a>
                </th>
                <td><?= number_format($row->views) ?></td>
                <td><?= number_format($row->deduplicated) ?></td>
            </tr>
        <?php endforeach ?>
        <?php if ($table->rest !== null) : ?>
            <tr class="rest">
                <th scope="row"><?= $page->label($table->rest->label) ?></th>
                <td><?= number_format($table->rest->views) ?></td>
                <td><?= number_format($table->rest->deduplicated) ?></td>
            </tr>
        <?php endif ?>
    </tbody>
</table>
