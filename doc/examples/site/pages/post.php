<?php

declare(strict_types=1);

?>
<p>Reload this page: its views grow each time, and its deduplicated views once a day.</p>
