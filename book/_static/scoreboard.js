// The scoreboard's filter. Its choices are read from the tables, and kept in the address.
addEventListener("DOMContentLoaded", () => {
  const chapters = [...document.querySelectorAll(".scoreboard-chapter")];
  if (!chapters.length) return;
  const statements = chapters.flatMap((chapter) =>
    [...chapter.querySelectorAll("tbody tr")].map((row) => ({
      row,
      thesis: row.querySelector(".author").textContent,
      chapter: chapter.querySelector(".rubric").textContent,
      verdict: row.querySelector(".verdict-badge").textContent,
    })),
  );

  const form = Object.assign(document.createElement("form"), { className: "scoreboard-filter" });
  const asked = new URLSearchParams(location.search);
  for (const name of ["thesis", "chapter", "verdict"]) {
    const select = Object.assign(document.createElement("select"), { name });
    const choices = [...new Set(statements.map((statement) => statement[name]))];
    select.append(new Option("All", ""), ...choices.map((one) => new Option(one, one, false, one === asked.get(name))));
    form.appendChild(document.createElement("label")).append(name[0].toUpperCase() + name.slice(1), select);
  }
  const count = form.appendChild(document.createElement("output"));

  function filter() {
    const wanted = [...new FormData(form)].filter(([, value]) => value);
    for (const statement of statements) {
      statement.row.hidden = wanted.some(([name, value]) => statement[name] !== value);
    }
    for (const chapter of chapters) chapter.hidden = !chapter.querySelector("tbody tr:not([hidden])");
    count.value = `${statements.filter(({ row }) => !row.hidden).length} of ${statements.length} statements`;
    return wanted;
  }

  form.addEventListener("change", () => history.replaceState(null, "", `?${new URLSearchParams(filter())}`));
  chapters[0].before(form);
  filter();
});
