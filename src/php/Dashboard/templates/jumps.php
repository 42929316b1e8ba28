<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * The keyboard's way past a hundred rows. It shows only while it has the focus.
 *
 * @var Page $page
 * @var list<Table> $tables
 */

?>
<nav id="jumps" class="card row" aria-label="Jump to">
    Jump to
    <a class="button" href="#periods">Period</a>
    <a class="button" href="#chart">Chart</a>
    <?php foreach ($tables as $table) : ?>
        <a class="button" href="#<?= rawurlencode($table->name) ?>"><?= $page->text(Table::heading($table->name)) ?></a>
    <?php endforeach ?>
</nav>
