"""The words that gcc, make, binutils, glibc and the shells use, in the languages they speak.

Each is a list of literals between `|`, and so serves both as cues and inside a pattern.
"""

ERROR = "error|Fehler|erreur|ошибка|Ошибка|エラー|错误|錯誤|errore|erro|오류|błąd"
WARNING = "warning|Warnung|attention|avertissement|aviso|предупреждение|警告"
NOTE = "note|remark|Anmerkung|nota|замечание|備考|附注|附註"

NO_SUCH_FILE = (
    "No such file or directory|Datei oder Verzeichnis nicht gefunden|Aucun fichier ou dossier"
    "|No existe el fichero|No existe el archivo|Нет такого файла|そのようなファイル"
    "|没有那个文件|沒有此一檔案|Arquivo ou diretório inexistente|File o directory non esistente"
    "|그런 파일이나"
)
DENIED = (
    "Permission denied|Operation not permitted|Read-only file system|Access is denied"
    "|Keine Berechtigung|Permission non accordée|Permiso denegado|Отказано в доступе"
    "|許可がありません|权限不够|拒绝访问|Permissão negada|Permesso negato|허가 거부"
)
EXHAUSTED = (
    "No space left on device|Disk quota exceeded|Cannot allocate memory|kein Speicherplatz mehr"
    "|Nicht genügend Hauptspeicher|Aucun espace disponible|Ne peut allouer de la mémoire"
    "|No queda espacio|No se pudo asignar memoria|не осталось свободного места"
    "|Невозможно выделить память|空き領域がありません|メモリを確保できません|设备上没有空间"
    "|无法分配内存|Spazio esaurito|Não há espaço disponível|장치에 남은 공간"
)
NO_COMMAND = (
    "command not found|Command not found|Kommando nicht gefunden|Befehl nicht gefunden"
    "|commande introuvable|Commande introuvable|orden no encontrada|no se encontró la orden"
    "|No se encontró el programa|команда не найдена|Команда не найдена|コマンドが見つかりません"
    "|未找到命令|命令未找到|找不到命令|指令找不到|comando não encontrado|comando non trovato"
    "|명령어를 찾을 수"
)
SIGNAL = (
    "Killed|Segmentation fault|Bus error|Illegal instruction|Aborted|Abort trap|Trace/BPT trap"
    "|Floating point exception|Getötet|Speicherzugriffsfehler|Processus arrêté"
    "|Erreur de segmentation|Violación de segmento|Убито|Ошибка сегментирования|強制終了"
    "|已杀死|段错误|已放弃|非法指令"
)

# Unlike \b, this also matches after the underscore of Markdown's emphasis.
WORD_START = r"(?<![A-Za-z0-9])"
# French puts a space before a colon; Chinese has a colon of its own, and no space after it.
COLON = r"(?:\s?:|：)"
# gcc's severities: the word for error, with those for fatal or internal on either side.
SEVERITY = (
    r"(?:fatal |catastrophic |internal compiler |[Ss]chwerwiegender |interner Compiler-"
    r"|[Фф]атальная |внутренняя |致命的?|嚴重|コンパイラ内部|编译器内部|内部编译器|Fatal "
    r"|Internal )?"
    rf"(?:{ERROR}|Error|Erreur)"
    r"(?: [Ff]atale?| interne du compilateur| interno del compilador| компилятора)?"
)


def followed_by(words: str, *endings: str) -> str:
    return "|".join(word + ending for word in words.split("|") for ending in endings)


# A bare "error:" would also select every C++ name like `std::runtime_error::what`.
ERROR_CUES = (
    "error: |: error:|error :|error fatal|error interno|erreur|Fehler:|ошибка|Ошибка|エラー:|错误"
    "|錯誤|errore:|erro:|오류:|błąd:"
)
