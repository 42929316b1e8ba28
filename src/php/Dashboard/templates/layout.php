<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * @var Page $page
 * @var string $title
 * @var string $content
 * @var string $style
 * @var string $script
 */

$icon = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">'
    . '<path fill="#4c7cf0" d="M1 9h4v6H1zM6 5h4v10H6zM11 1h4v14h-4z"/></svg>';

?>
<!doctype html>
<html lang="en">
<head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title><?= $page->text($title) ?> · <?= $page->name() ?></title>
    <link rel="icon" href="data:image/svg+xml,<?= rawurlencode($icon) ?>">
    <style><?= $style ?></style>
</head>
<body>
<?= $content ?>
<script type="module"><?= $script ?></script>
</body>
</html>
