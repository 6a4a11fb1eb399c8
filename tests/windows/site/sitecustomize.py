"""Python runs this as it starts, in every process under `./run --windows`."""

import windows_arrow
import windows_files
import windows_locale

windows_arrow.imitate()
windows_files.imitate()
windows_locale.imitate()
