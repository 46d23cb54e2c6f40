// Streamlit closes the menu after a choice only if the browser says that it is a phone, so on a
// tablet or in a narrow window it would cover the page. A press beside it closes it everywhere.
document.onclick = (event) => {
  if (event.target.closest("[data-testid=stSidebarNavLink]")) {
    document.querySelector(".stMain").dispatchEvent(new MouseEvent("mousedown", { bubbles: true }));
  }
};
