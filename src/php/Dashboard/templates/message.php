<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * @var Page $page
 * @var string $heading
 * @var string $advice
 * @var ?array{string, string} $link its text and its address
 */

?>
<main>
    <section class="card" role="alert">
        <h2><?= $page->text($heading) ?></h2>
        <p><?= $page->text($advice) ?></p>
        <?php if ($link !== null) : ?>
            <p><a href="<?= $page->text($link[1]) ?>"><?= $page->text($link[0]) ?></a></p>
        <?php endif ?>
    </section>
</main>
