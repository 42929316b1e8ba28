<?php

declare(strict_types=1);

namespace Example;

?>
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title><?= htmlspecialchars($title) ?></title>
<link rel="icon" href="data:,">
<style>
    body { max-width: 40em; margin: 2em auto; padding: 0 1em; font: 17px/1.6 system-ui, sans-serif; }
    :root { color-scheme: light dark; }
</style>
<h1><?= htmlspecialchars($title) ?></h1>
<p>This page has just been counted in the <a href="/stats">statistics</a>. The earlier views are made up.</p>
<ul>
    <?php foreach (POSTS as $id => $name) : ?>
        <li><a href="/posts/<?= $id ?>"><?= htmlspecialchars($name) ?></a></li>
    <?php endforeach ?>
</ul>
</html>
