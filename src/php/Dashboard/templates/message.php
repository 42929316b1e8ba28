<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * @var Page $page
 * @var int $status
 * @var string $heading
 * @var string $advice
 */

?>
<header><h1><?= $page->name() ?></h1></header>
<main>
    <section class="card" role="alert">
        <h2><?= $page->text($heading) ?></h2>
        <p><?= $page->text($advice) ?></p>
        <?php if ($status === 400) : ?>
            <p><a href="?">Show the last 30 days</a></p>
        <?php endif ?>
    </section>
</main>
