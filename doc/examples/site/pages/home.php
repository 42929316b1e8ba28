<?php

declare(strict_types=1);

namespace Example;

?>
<p>Open a post, then see it counted in the statistics. The days before today hold made-up views.</p>
<ul>
    <?php foreach (POSTS as $id => $name) : ?>
        <li><a href="/posts/<?= html($id) ?>"><?= html($name) ?></a></li>
    <?php endforeach ?>
</ul>
