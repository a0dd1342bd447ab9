// The keyboard. The list that people see is in scan_dialogs.html.

function enableKeys(desk) {
  const help = find("dialog.keys");
  const toggleHelp = () => (help.open ? help.close() : help.showModal());
  for (const one of findAll(".show-keys")) one.onclick = toggleHelp;

  const judge = (verdict) => (item) => {
    item.judge(verdict);
    desk.advance();
  };
  const onItem = {
    f: judge("fine"),
    w: judge("wrong"),
    e: (item) => item.type(() => desk.advance()),
    t: (item) => item.take() && desk.advance(),
    a: () => {
      if (desk.inHand !== desk.findings) return;
      desk.findings.accept();
      desk.findings.onward();
    },
    x: (item) => item.takeBack(),
    o: (item) => item.showCells(),
    j: () => desk.move(1),
    k: () => desk.move(-1),
    n: () => desk.inHand.step(1),
    p: () => desk.inHand.step(-1),
  };
  // These have other uses, so they count only while the item itself has the focus.
  const onFocused = {
    ArrowDown: onItem.j,
    ArrowUp: onItem.k,
    ArrowRight: (item) => item.showCells(true),
    ArrowLeft: (item) => item.showCells(false),
    Enter: onItem.e,
    Backspace: onItem.x,
    Delete: onItem.x,
  };
  const onRows = { j: () => desk.rows.move(1), k: () => desk.rows.move(-1) };
  const anywhere = { u: desk.undo, r: desk.redo, d: () => desk.record.download(), "?": toggleHelp };
  ["findings", "rows", "changes", "verdicts", "about"].forEach((view, at) => {
    anywhere[at + 1] = () => desk.rows.scope.open || desk.show(view, true);
  });

  const actionFor = ({ key, target, ctrlKey, metaKey, altKey, shiftKey }) => {
    if (altKey || help.open || target.closest("input:not([type=radio]), textarea, select, .editor")) return null;
    const letter = key.toLowerCase();
    if (ctrlKey || metaKey) return letter === "z" && (shiftKey ? desk.redo : desk.undo);
    const hasItem = desk.inHand?.scope.contains(desk.current?.element ?? null);
    if (hasItem && target === desk.current.element && onFocused[key]) return onFocused[key];
    if (key.length > 1 || !find("input", help).checked) return null;
    return (hasItem && onItem[letter]) || (desk.view === "rows" && onRows[letter]) || anywhere[letter];
  };

  document.addEventListener("keydown", (event) => {
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    // A key that is held down moves, but gives no verdicts unseen.
    if (!event.repeat || ![onItem.f, onItem.w, onItem.t, onItem.a, anywhere.d].includes(action)) action(desk.current);
  });
}
