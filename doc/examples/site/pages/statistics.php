<?php

declare(strict_types=1);

namespace Example;

?>
<form action="/stats">
    <?php foreach ($periods as $name => $period) : ?>
        <a class="<?= $period + $filter == $filter ? 'button current' : 'button' ?>"
           href="<?= html(statisticsUrl($period + $filter)) ?>"><?= html($name) ?></a>
    <?php endforeach ?>
    <label>From <input type="date" name="from" value="<?= html($filter['from']) ?>"></label>
    <label>to <input type="date" name="to" value="<?= html($filter['to']) ?>"></label>
    <button class="button">Show</button>
    <?php foreach (array_diff_key($filter, ['from' => 1, 'to' => 1]) as $name => $value) : ?>
        <input type="hidden" name="<?= html($name) ?>" value="<?= html($value) ?>">
        <a class="button filter" title="Remove this filter"
           href="<?= html(statisticsUrl([$name => null] + $filter)) ?>"><?= html("$name: $value") ?> &times;</a>
    <?php endforeach ?>
    <small>Days in <?= html(TIMEZONE) ?></small>
</form>

<?php if ($error !== null) : ?>
    <p role="alert"><?= html($error) ?></p>
<?php else : ?>
    <?php require __DIR__ . '/report.php' ?>
<?php endif ?>
