// Without this, the page is a plain report with all its parts one after another.

find("main").classList.add("live");
enableKeys(new Desk(JSON.parse(find("#data").textContent)));
