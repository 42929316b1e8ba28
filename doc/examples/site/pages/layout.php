<?php

declare(strict_types=1);

namespace Example;

?>
<!doctype html>
<html lang="en">
<head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title><?= html($title) ?></title>
    <link rel="stylesheet" href="/style.css">
    <link rel="icon" href="/icon.svg">
</head>
<body>
    <nav><a href="/">Kitchen notes</a> <a href="/stats">Statistics</a></nav>
    <main>
        <h1><?= html($title) ?></h1>
        <?php require __DIR__ . "/$page.php" ?>
    </main>
</body>
</html>
