"""What a visitor does and sees on a page that runs without a browser."""


def sentence(app):
    """The heading that gives the answer, on a page that shows no error."""
    assert not app.exception and not app.error
    return app.subheader[0].value.replace("\\", "")


def labelled(widgets, words):
    """The one of `widgets` whose label has `words`."""
    (widget,) = [each for each in widgets if words in each.label.replace("\\", "")]
    return widget


def press(app, label):
    """Click the first button whose label starts so, and run the page again."""
    return next(button for button in app.button if button.label.startswith(label)).click().run()
