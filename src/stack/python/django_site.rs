//! For tests: the least that `manage.py test` needs, with one model.

pub const DJANGO_SITE: &[(&str, &str)] = &[
    (
        "manage.py",
        "import os\nfrom django.core.management import execute_from_command_line\n\
         os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'settings')\nexecute_from_command_line()\n",
    ),
    (
        "settings.py",
        "SECRET_KEY = 'a'\nINSTALLED_APPS = ['books']\nROOT_URLCONF = 'urls'\n\
         DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'db'}}\n",
    ),
    ("urls.py", "urlpatterns = []\n"),
    ("books/__init__.py", ""),
    (
        "books/models.py",
        "from django.db import models\n\nclass Book(models.Model):\n    \
         title = models.CharField(max_length=80)\n",
    ),
];
